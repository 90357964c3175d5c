import { constants, copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, parse } from "node:path";
import { InputError, suggestion } from "../errors.ts";
import { formatTable } from "../report/text.ts";
import { deliverText } from "../results/tables/own-files.ts";
import { quoted } from "../run/slurm.ts";
import { jsonSchema } from "../study/settings.ts";

const EXAMPLES = join(dirname(createRequire(import.meta.url).resolve("#package")), "studies");
const SCHEMA = "ranef.schema.json";

const textOf = (example: string): string => readFileSync(join(EXAMPLES, `${example}.yaml`), "utf8");

/** The first sentence of its opening comment. */
const aboutOf = (example: string): string =>
  /^# (.*?)[.:](\s|$)/.exec(textOf(example).replaceAll("\n# ", " "))?.[1] ?? "";

export async function init(options: { example: string; file?: string; list?: boolean }): Promise<void> {
  const examples = readdirSync(EXAMPLES).flatMap((name) => (name.endsWith(".yaml") ? parse(name).name : []));
  if (options.list) {
    console.log(
      formatTable(
        ["example", "about"],
        examples.map((name) => [name, aboutOf(name)]),
      ),
    );
    return;
  }
  const example = options.example.replace(/\.yaml$/, "");
  if (!examples.includes(example))
    throw new InputError(`There is no example "${example}".${suggestion(example, examples)}`);
  const { file = `${example}.yaml` } = options;
  if (existsSync(file)) throw new InputError(`${file} exists already. Name another: ranef init ${example} FILE`);
  const scripts = readdirSync(EXAMPLES).filter((name) => parse(name).name === example && !name.endsWith(".yaml"));
  await deliverText(join(dirname(file), SCHEMA), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
  // Without a name the results are named after the file, so two copies do not share a folder.
  const text = textOf(example).replace(/^name: .*\n/m, "");
  writeFileSync(file, `# yaml-language-server: $schema=${SCHEMA}\n${text}`, { flag: "wx" });
  // A script of that name may be the user's own by now.
  const copied = scripts.map((name) => join(dirname(file), name)).filter((copy) => !existsSync(copy));
  for (const copy of copied) copyFileSync(join(EXAMPLES, basename(copy)), copy, constants.COPYFILE_EXCL);
  console.error(
    `Wrote ${[file, ...copied].join(", ")}, and ${SCHEMA} for your editor. Next: ranef run ${quoted(file)}`,
  );
}
