// Deflate (RFC 1951), both ways and resumable, with all its state in the job's arena.
export { adler32 } from "./adler";
export { DEFLATION_BYTES, deflate, MAX_PIECE_BYTES, startDeflation } from "./deflate";
export { DAMAGED, ENDED, feedInflation, INFLATION_BYTES, INPUT_BYTES, inflate, startInflation } from "./inflate";
