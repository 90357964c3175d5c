import { extname } from "node:path";

const NEEDS = { ".R": "RANEF_RSCRIPT", ".py": "RANEF_PYTHON" };

/** Scripts in R and Python are tested where a variable names an interpreter that has their packages. */
export const canRun = (script) => !NEEDS[extname(script)] || Boolean(process.env[NEEDS[extname(script)]]);
