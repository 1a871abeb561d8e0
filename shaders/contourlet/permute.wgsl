// Deals, straightens or undoes either; the twin of assembly/contourlet/permute.reference.ts.
// One invocation moves one sample between two regions, so there is no race. Dispatch enough groups in x and y.
// #include "contourlet/program.wgsl"
// #import { Permutation, QA, QB, P0, P1, P2, P3, UNTWIST, SHEAR_ROWS } from "contourlet"
struct Job { head: Permutation }
@group(0) @binding(0) var<uniform> job: Job;

// The row and column in `node` of sample [i, j] of its part e.
fn placeOf(node: i32, e: i32, i: i32, j: i32) -> vec2i {
  let kind = job.head.kind + select(0, node & 1, job.head.kind == P0 || job.head.kind == P2);
  let shear = (node & ~1) + 1 - job.head.count / 2;
  if (kind == QA) {
    let column = modulo(i + j + e, job.head.columns);
    return vec2(modulo(2 * i + e - column, job.head.rows), column);
  }
  if (kind == QB) {
    let row = modulo(i + j + e, job.head.rows);
    return vec2(row, modulo(2 * j + e - row, job.head.columns));
  }
  if (kind == P0) { return vec2(2 * i + e, modulo(j + i + e, job.head.columns)); }
  if (kind == P1) { return vec2(2 * i + e, modulo(j - i, job.head.columns)); }
  if (kind == P2) { return vec2(modulo(i + j + e, job.head.rows), 2 * j + e); }
  if (kind == P3) { return vec2(modulo(i - j, job.head.rows), 2 * j + e); }
  if (kind == UNTWIST) {
    let row = modulo(i + j / 2, job.head.rows);
    return vec2(row, modulo(j - row, job.head.columns));
  }
  if (kind == SHEAR_ROWS) { return vec2(i, modulo(j + shear * i, job.head.columns)); }
  return vec2(modulo(i + shear * j, job.head.rows), j);
}

@compute @workgroup_size(GROUP_SIZE)
fn permute(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let here = i32(id.y * groups.x * GROUP_SIZE + id.x);
  let area = job.head.rows * job.head.columns;
  if (here >= job.head.count * area) { return; }
  let node = here / area;
  let row = (here - node * area) / job.head.partColumns;
  let slot = i32(row >= job.head.partRows);
  let place = placeOf(node, slot ^ job.head.swapped, row - slot * job.head.partRows, here % job.head.partColumns);
  let there = node * area + place.x * job.head.columns + place.y;
  let isInverse = job.head.inverse != 0;
  targets[job.head.targetStart + select(here, there, isInverse)] = sources[job.head.sourceStart + select(there, here, isInverse)];
}
