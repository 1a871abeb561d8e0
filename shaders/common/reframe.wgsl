// Copies an array of words into one of another size: it is cut, or its last column, row and frame are repeated.
// One invocation writes one word of the target and reads only the source, so there is no race.
// Dispatch at least ceil(words / 256) groups, in two dimensions. `shift` is added to floats; with 0, any words pass as they are.
struct Reframing { start: u32, shift: f32, sourceSize: vec4u, targetSize: vec4u } // sizes are width, height and frames
const GROUP_SIZE = 256u;

@group(0) @binding(0) var<uniform> job: Reframing;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> framed: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn reframe(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let index = id.y * groups.x * GROUP_SIZE + id.x;
  let size = job.targetSize;
  if (index >= size.x * size.y * size.z) { return; }
  let place = min(vec3u(index % size.x, index / size.x % size.y, index / (size.x * size.y)), job.sourceSize.xyz - 1);
  let word = source[job.start + (place.z * job.sourceSize.y + place.y) * job.sourceSize.x + place.x];
  framed[index] = select(bitcast<u32>(bitcast<f32>(word) + job.shift), word, job.shift == 0);
}
