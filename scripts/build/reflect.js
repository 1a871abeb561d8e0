// Reads a shader's interface: its entry points, the bindings that each reaches, and the layout of its uniforms.
// wgsl_reflect lays out the structs. It is given the declarations alone, as it cannot parse all valid function bodies.
import { WgslReflect } from "wgsl_reflect/wgsl_reflect.module.js";

const BINDING = /@group\(0\) @binding\((\d+)\) var<(\w+)[^>]*> (\w+):[^;]*;/g;
const SETTERS = { i: "setInt32", u: "setUint32", f: "setFloat32" };

/** The statements that write `value` of `type` at `at`, and its TypeScript type. An array may be given in part. */
function writerOf(type, value, at, depth = 0) {
  if (type.members) {
    const parts = type.members.map((member) =>
      writerOf(member.type, `${value}.${member.name}`, `${at} + ${member.offset}`, depth),
    );
    const fields = type.members.map(({ name }, index) => `${name}: ${parts[index].type}`);
    return { code: parts.map(({ code }) => code).join(" "), type: `{ ${fields.join("; ")} }` };
  }
  const [, lanes, letter] = /^vec(\d)([iuf])$/.exec(type.name) ?? [];
  if (type.name !== "array" && !lanes)
    return { code: `view.${SETTERS[type.name[0]]}(${at}, ${value}, true);`, type: "number" };
  const { format, count, stride } = lanes ? { format: { name: `${letter}32` }, count: lanes, stride: 4 } : type;
  const index = `n${depth}`;
  const item = writerOf(format, `${value}[${index}]`, `${at} + ${stride} * ${index}`, depth + 1);
  const loop = `for (let ${index} = 0; ${index} < Math.min(${count}, ${value}.length); ${index}++)`;
  return { code: `${loop} { ${item.code} }`, type: `ArrayLike<${item.type}>` };
}

/** Each function with the names that it mentions. Members and declarations do not count. */
function functionsOf(code) {
  const functions = new Map();
  for (const { 1: stage, 2: name, index } of code.matchAll(/^(@compute.*\s+)?fn (\w+)/gm)) {
    let end = code.indexOf("{", index);
    const start = end;
    for (let depth = 0; depth > 0 || end === start; end++) depth += { "{": 1, "}": -1 }[code[end]] ?? 0;
    const declared = [...code.slice(index, end).matchAll(/\b(?:let|var|const) (\w+)|(\w+): /g)].map(
      (match) => match[1] ?? match[2],
    );
    const names = code.slice(start, end).match(/(?<![.\w])[a-zA-Z]\w*/g) ?? [];
    functions.set(name, { isEntry: Boolean(stage), names: names.filter((one) => !declared.includes(one)) });
  }
  return functions;
}

export function describeShader(path, code) {
  const overrides = [...code.matchAll(/^override (\w+)/gm)].map(([, name]) => name);
  // Safari gives such an array the wrong length, and loses writes to it without an error.
  const [sized] = code.match(new RegExp(`var<workgroup>.*\\b(${overrides.join("|") || "override"})\\b`)) ?? [];
  if (sized) throw new Error(`${path}: an override sizes "${sized}". Make it a const, per pipeline.`);

  const declared = [...code.matchAll(BINDING)];
  const uniformLines = declared.filter(([, , space]) => space === "uniform").map(([line]) => line);
  const preamble = code.match(/^const \w+(: \w+)? = \d+u?;|^struct [^}]*}/gm) ?? [];
  const { uniforms } = new WgslReflect([...preamble, ...uniformLines].join("\n"));
  const bindings = declared.map(([, index, , name]) => {
    const type = uniforms.find((uniform) => uniform.name === name)?.type;
    return { name, index, uniform: type && { bytes: type.size, ...writerOf(type, "value", "at") } };
  });

  const functions = functionsOf(code);
  const entries = [...functions.keys()]
    .filter((name) => functions.get(name).isEntry)
    .map((name) => {
      const reached = new Set([name]);
      for (const one of reached) for (const next of functions.get(one)?.names ?? []) reached.add(next);
      return { name, used: bindings.filter((binding) => reached.has(binding.name)) };
    });
  return { bindings, overrides, entries };
}
