// An asc transform that reads a compiled module's interface: its kernels, its constants, and the layout of its records.
// A record is an `@unmanaged` class whose doc comment ends with `@record`.

import { ElementKind } from "assemblyscript";
import binaryen from "assemblyscript/binaryen";
import { hasTag } from "./inline.js";

const MAX_POSITIONAL_NUMBERS = 6;

const isRecord = (prototype) => hasTag(prototype.declaration, "record");
const instanceOf = (prototype) => [...(prototype.instances?.values() ?? [])][0];
const exportsOf = (file) => [...(file.exports ?? []), ...(file.exportsStar ?? []).flatMap(exportsOf)];

function describeRecord(instance) {
  const fields = [...instance.members.values()]
    .map((member) => member.instance)
    .filter((property) => property?.isField)
    .map(({ name, type, memoryOffset, prototype }) => ({
      name,
      type: type.toString(),
      offset: memoryOffset,
      isOptional: Boolean(prototype.fieldDeclaration.initializer),
    }));
  return { bytes: instance.nextMemoryOffset, fields: fields.sort((a, b) => a.offset - b.offset) };
}

function describeKernel(name, kernel) {
  const parameters = kernel.signature.parameterTypes.map((type, index) => {
    const record = type.getClass()?.prototype;
    if (record && !isRecord(record)) throw new Error(`${name} takes ${record.name}, which is not marked @record.`);
    return { name: kernel.getParameterName(index), type: type.toString(), record: record?.name };
  });
  return { parameters, result: kernel.signature.returnType.toString() };
}

/** Nothing unless the compiler has worked it out. */
function constantValue(module, { internalName }) {
  const { mutable, init } = binaryen.getGlobalInfo(module.getGlobal(internalName));
  return mutable ? undefined : binaryen.getExpressionInfo(init).value;
}

/** Fills `description` once the module is compiled. */
export function describeInto(description, entry) {
  return class {
    afterCompile(module) {
      const { filesByName, elementsByName, resolver } = this.program;
      Object.assign(description, { kernels: {}, constants: {}, records: {} });
      for (const element of elementsByName.values()) {
        if (element.kind !== ElementKind.ClassPrototype || element.file.source.isLibrary || !isRecord(element))
          continue;
        if (description.records[element.name]) throw new Error(`Two records are named ${element.name}.`);
        description.records[element.name] = describeRecord(resolver.resolveClass(element, null));
      }
      for (const [name, element] of exportsOf(filesByName.get(entry.replace(/\.ts$/, "")))) {
        if (element.kind === ElementKind.FunctionPrototype)
          description.kernels[name] = describeKernel(name, instanceOf(element));
        else if (element.kind === ElementKind.Global) description.constants[name] = constantValue(module, element);
      }
    }
  };
}

export function requireFewNumbers(entry, { kernels }) {
  for (const [name, { parameters }] of Object.entries(kernels)) {
    const count = parameters.filter(({ record }) => !record).length;
    if (count > MAX_POSITIONAL_NUMBERS)
      throw new Error(`${entry}: ${name} takes ${count} numbers. Put its settings in a record.`);
  }
}
