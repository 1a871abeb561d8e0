// What all instructions share. The file that includes this one has the uniform `job`, whose `head` is its record.
// A region cannot be bound twice, so where the source or `other` is the target's region, a bit of `aliases` says so.
override GROUP_SIZE: u32 = 256;
@group(0) @binding(1) var<storage, read_write> targets: array<i32>;
@group(0) @binding(2) var<storage, read_write> sources: array<i32>;
@group(0) @binding(3) var<storage, read_write> others: array<i32>;

fn sourceAt(index: i32) -> i32 {
  if ((job.head.aliases & 1) != 0) { return targets[index]; }
  return sources[index];
}

fn otherAt(index: i32) -> i32 {
  if ((job.head.aliases & 2) != 0) { return targets[index]; }
  return others[index];
}

// Never negative. It divides only unsigned values, on which all drivers agree.
fn modulo(value: i32, period: i32) -> i32 {
  if (value >= 0) { return i32(u32(value) % u32(period)); }
  return period - 1 - i32(u32(-1 - value) % u32(period));
}
