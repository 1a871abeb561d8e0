// Vector quantisation: the search, the steps of training, and the bitstream.

export { codeTokens, packTokens, readTables, SIGNED, TABLE_BYTES, writeTables } from "./ans";
export { gatherRow, meanLevels, offerBlocks, reviveBlocks, subtractWords, sumBytes, tally } from "./blocks";
export { SIGNED_CONTEXTS, STAGE_CONTEXTS } from "./contexts";
export { nearest } from "./nearest";
export { readRow, readWords } from "./read";
export { listIndices, listMeans, listWords } from "./write";
