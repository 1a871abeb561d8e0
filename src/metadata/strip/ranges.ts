// Byte ranges of a file whose parts are addressed by offset.

export interface ByteRange {
  offset: number;
  length: number;
}

/** The union of `ranges`, in ascending order. Each group lists the ranges that it covers. */
export function mergeRanges(ranges: ByteRange[]): (ByteRange & { members: ByteRange[] })[] {
  const groups: (ByteRange & { members: ByteRange[] })[] = [];
  for (const range of ranges.toSorted((a, b) => a.offset - b.offset)) {
    const group = groups.at(-1);
    if (group && range.offset <= group.offset + group.length) {
      group.length = Math.max(group.length, range.offset + range.length - group.offset);
      group.members.push(range);
    } else groups.push({ offset: range.offset, length: range.length, members: [range] });
  }
  return groups;
}
