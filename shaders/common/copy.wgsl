// Copies a buffer: the least that any kernel can cost, which benchmarks hold the others against.
// One invocation moves 16 bytes. Dispatch ceil(bytes / 4096) groups.
@group(0) @binding(0) var<storage, read> source: array<vec4i>;
@group(0) @binding(1) var<storage, read_write> copied: array<vec4i>;

@compute @workgroup_size(256)
fn copy(@builtin(global_invocation_id) id: vec3u) {
  if (id.x < arrayLength(&source)) { copied[id.x] = source[id.x]; }
}
