export const withCompile = (engine, compile) => Object.assign(Object.create(engine), { compile });

/** The gpu engine as it would be if its compiler made `wrong` of the WGSL text `right`. */
export function miscompiling(engine, right, wrong) {
  const spoilt = new Map();
  return withCompile(engine, (shader, entry) => {
    const files = shader.files.map(({ name, text }) => ({ name, text: text.replaceAll(right, wrong) }));
    if (!spoilt.has(shader)) spoilt.set(shader, Object.assign(Object.create(shader), { files }));
    return engine.compile(spoilt.get(shader), entry);
  });
}
