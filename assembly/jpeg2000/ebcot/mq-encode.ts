// The MQ encoder of T.800 annex C. It takes a pass at a time, as a list of bytes: a context plus the symbol in bit 0.
import { nextState } from "./contexts";

/** The bit of `low` that carries into the last byte once `room` is 0. */
const CARRY_BIT = 27;

/** The coder between passes. A copy of it marks a point where the stream can be cut. */
@unmanaged
export class Encoder {
  interval: u32;
  low: u32;
  /** Shifts until the next byte. */
  room: i32;
  /** The last byte, which a carry may still change, and where it will go. */
  byte: u32;
  at: usize;
}

/** The byte before `data` gets a zero. */
export function startEncoder(encoder: Encoder, data: usize): void {
  encoder.interval = 0x8000;
  encoder.low = 0;
  encoder.room = 12;
  encoder.byte = 0;
  encoder.at = data - 1;
}

/** Moves a byte out of `low`, which has been shifted until `room` is 0. After 0xFF it has only seven bits. @inline */
function emitByte(encoder: Encoder, low: u32): u32 {
  let byte = encoder.byte;
  if (byte != 0xff) {
    byte += low >> CARRY_BIT;
    low &= (1 << CARRY_BIT) - 1;
  }
  store<u8>(encoder.at++, byte);
  const bits = byte == 0xff ? 7 : 8;
  encoder.byte = low >> (CARRY_BIT - bits);
  encoder.room = bits;
  return low & ((1 << (CARRY_BIT - bits)) - 1);
}

export function encodeSymbols(encoder: Encoder, symbols: usize, end: usize, contexts: usize): void {
  let interval = encoder.interval;
  let low = encoder.low;
  let room = encoder.room;
  for (; symbols < end; symbols++) {
    const symbol = <u32>load<u8>(symbols);
    const context = contexts + (symbol & ~1);
    const state = load<u32>(context);
    const probability = state >> 16;
    const unlikely = (symbol ^ state) & 1;
    const rest = interval - probability;
    const lower = unlikely ^ <u32>(rest < probability);
    interval = select<u32>(probability, rest, lower);
    low += probability & (lower - 1);
    let shift = <i32>clz(interval) - 16;
    store<u32>(context, select<u32>(nextState(state, unlikely), state, shift));
    interval <<= shift;
    while (shift >= room) {
      shift -= room;
      low = emitByte(encoder, low << room);
      room = encoder.room;
    }
    low <<= shift;
    room -= shift;
  }
  encoder.interval = interval;
  encoder.low = low;
  encoder.room = room;
}

/** Writes out a value from the middle of the interval, in more bytes than `cutLength` will keep. */
export function flush(encoder: Encoder): void {
  let low = encoder.low + (encoder.interval >> 1);
  for (let count = 0; count < 6; count++) low = emitByte(encoder, low << encoder.room);
}

/** The fewest bytes of the finished stream that, followed by a decoder's endless ones, lie in the interval of `mark`. */
export function cutLength(mark: Encoder, data: usize, end: usize): i32 {
  // The interval, less the bytes kept so far, with 24 bits of fraction. `unit` is the last byte's lowest bit.
  let unit = (<i64>1) << (CARRY_BIT - mark.room + 24);
  let low = <i64>mark.byte * unit + ((<i64>mark.low) << 24);
  const size = (<i64>mark.interval) << 24;
  let at = mark.at;
  let byte: i64 = 0;
  do {
    byte = load<u8>(at++);
    low -= byte * unit;
    if (low < unit && unit <= low + size) break;
    unit >>= byte == 0xff ? 7 : 8;
  } while (at < end);
  return max(<i32>(at - data) - <i32>(byte == 0xff), 0);
}
