// An exclusive prefix sum across one workgroup of at most 256, by doubling strides. Every invocation must call it.
var<workgroup> prefixSums: array<u32, 256>;

struct Prefix { before: u32, total: u32 }

fn groupPrefix(value: u32, lane: u32, size: u32) -> Prefix {
  var sum = value;
  for (var stride = 1u; stride < size; stride *= 2) {
    prefixSums[lane] = sum;
    workgroupBarrier();
    if (lane >= stride) {
      sum += prefixSums[lane - stride];
    }
    workgroupBarrier();
  }
  prefixSums[lane] = sum;
  workgroupBarrier();
  let total = prefixSums[size - 1];
  workgroupBarrier();
  return Prefix(sum - value, total);
}
