// A stage's words fall into 15 groups, in order, each of a power of two. Only the group is entropy-coded, so the
// encoder picks sizes that put words of about equal use together.

export const GROUPS = 15;
export const MAX_MEMBER_BITS = 12;

/** The member bits of each group that cost the fewest bits in all. `uses[index]` counts the blocks of word `index`. */
export function chooseGroups(uses: Uint32Array): number[] {
  const length = uses.length - 1;
  const before = new Float64Array(length + 1);
  for (let word = 0; word < length; word++) before[word + 1] = before[word] + uses[word + 1];
  const total = before[length] + uses[0];
  // Working back from the last group: the least cost of the words from each start on, and the choice that gives it.
  let rest = new Float64Array(length + 1).fill(Number.POSITIVE_INFINITY, 0, length);
  const choices: Uint8Array[] = [];
  for (let group = GROUPS - 1; group >= 0; group--) {
    const costs = new Float64Array(length + 1).fill(Number.POSITIVE_INFINITY, 0, length);
    choices[group] = new Uint8Array(length + 1);
    for (let start = 0; start < length; start++) {
      for (let bits = 0, end = start; end < length; bits++) {
        end = Math.min(length, start + (1 << bits));
        const count = before[end] - before[start];
        const cost = rest[end] + (count > 0 ? count * (bits + Math.log2(total / count)) : 0);
        if (cost >= costs[start]) continue;
        costs[start] = cost;
        choices[group][start] = bits;
      }
    }
    rest = costs;
  }
  let start = 0;
  return choices.map((choice) => {
    const bits = choice[start];
    start = Math.min(length, start + (1 << bits));
    return bits;
  });
}

/** An `Alphabet` of assembly/vq/ans.ts. Group 0 is the word of zeros alone. */
export function alphabetOf(memberBits: number[]): number[] {
  const firsts = [0, 1];
  for (let group = 1; group < GROUPS; group++) firsts.push(firsts[group] + (1 << memberBits[group - 1]));
  return [...firsts, 0, ...memberBits.map((bits) => (1 << bits) - 1)];
}
