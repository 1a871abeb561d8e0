// Walks the MCUs of a scan, with its restart markers. It stops between MCUs when it needs more of the file.
import { BIN_COUNT, decodeArithmetic } from "./arithmetic";
import { bitsLeft, discardBuffered, END_OF_FILE, NO_MARKER, passMarker, seekMarker, topUp } from "./bits";
import { SAW_BAD_CODE } from "./huffman";
import { decodeDc, decodeFirstAc, decodeRefinedAc } from "./progressive";
import { decodeSequential } from "./sequential";
import { Component, Scan } from "./state";

// Bits of `takeDamage`.
const FILE_ENDS = 1;
const DATA_MISSING = 2;
const DATA_DAMAGED = 4;
const STRAY_BYTES = 8;

const FIRST_VALID_MARKER = 0xc0;
const FIRST_RESTART = 0xd0;

/** @inline */
function isRestart(marker: i32): bool {
  return (marker & ~7) == FIRST_RESTART;
}

function startInterval(scan: Scan): void {
  scan.untilRestart = scan.restartInterval > 0 ? scan.restartInterval : i32.MAX_VALUE;
  scan.isLost = false;
  scan.emptyRun = 0;
  scan.interval = 0;
  for (let address = scan.components; address != 0; address = changetype<Component>(address).next) {
    const component = changetype<Component>(address);
    component.predictor = 0;
    component.dcContext = 0;
    if (!scan.isArithmetic) continue;
    memory.fill(component.dcTable, 0, BIN_COUNT);
    memory.fill(component.acTable, 0, BIN_COUNT);
  }
}

/** The scan has `across` by `down` MCUs. Call `setBand` and `joinScan` first, and `feed` next. */
export function startScan(address: usize, components: usize, across: i32, down: i32, restartInterval: i32): void {
  const scan = changetype<Scan>(address);
  scan.components = components;
  scan.across = across;
  scan.down = down;
  scan.x = 0;
  scan.y = 0;
  scan.restartInterval = restartInterval;
  scan.nextRestart = 0;
  scan.marker = NO_MARKER;
  discardBuffered(scan);
  startInterval(scan);
}

function loseInterval(scan: Scan): void {
  scan.isLost = true;
  scan.damage |= scan.marker == END_OF_FILE ? FILE_ENDS : DATA_MISSING;
}

/** @inline */
function noteStrayBytes(scan: Scan): void {
  if (!scan.isArithmetic && bitsLeft(scan) >= 8) scan.damage |= STRAY_BYTES;
}

/** Moves to the next interval. A marker one or two ahead means lost intervals; one or two behind is passed over. */
function restart(scan: Scan): bool {
  noteStrayBytes(scan);
  let ahead = 0;
  while (true) {
    if (!seekMarker(scan)) return false;
    ahead = (scan.marker - scan.nextRestart) & 7;
    if (isRestart(scan.marker) ? ahead < 6 : scan.marker >= FIRST_VALID_MARKER) break;
    scan.damage |= DATA_DAMAGED;
    passMarker(scan);
  }
  startInterval(scan);
  scan.nextRestart++;
  if (!isRestart(scan.marker) || ahead == 1 || ahead == 2) {
    loseInterval(scan);
    return true;
  }
  if (ahead != 0) scan.damage |= DATA_DAMAGED;
  passMarker(scan);
  return true;
}

/** The usual case, in a function of its own so that its loop keeps its values in registers. */
function decodeSequentialMcu(scan: Scan, row: i32): void {
  const buffer = scan.buffer;
  let at = scan.at;
  for (let address = scan.components; address != 0; address = changetype<Component>(address).next) {
    const component = changetype<Component>(address);
    for (let y = 0; y < component.mcuHeight; y++) {
      const index = (row * component.mcuHeight + y) * component.across + scan.x * component.mcuWidth;
      let block = component.blocks + <usize>(index * component.blockBytes);
      for (let x = 0; x < component.mcuWidth; x++, block += <usize>component.blockBytes)
        at = decodeSequential(component, block, buffer, at);
    }
  }
  scan.at = at;
}

function decodeOtherMcu(scan: Scan, row: i32): void {
  for (let address = scan.components; address != 0; address = changetype<Component>(address).next) {
    const component = changetype<Component>(address);
    for (let y = 0; y < component.mcuHeight; y++) {
      for (let x = 0; x < component.mcuWidth; x++) {
        const index = (row * component.mcuHeight + y) * component.across + scan.x * component.mcuWidth + x;
        const block = component.blocks + <usize>(index * component.blockBytes);
        const maskAt = component.masks + <usize>index * sizeof<u64>();
        if (scan.isArithmetic) decodeArithmetic(scan, component, block, maskAt);
        else if (scan.first == 0) decodeDc(scan, component, block);
        else if (scan.refines) decodeRefinedAc(scan, component, block, maskAt);
        else decodeFirstAc(scan, component, block, maskAt);
      }
    }
  }
}

/** After an MCU that used up the data. Viewers pass over a few missing bits in the last MCU before a marker. */
function checkShortage(scan: Scan): void {
  const isLast = scan.untilRestart == 1 || (scan.x + 1 == scan.across && scan.y + 1 == scan.down);
  if (scan.isArithmetic) {
    if (scan.marker == END_OF_FILE && !isLast) loseInterval(scan);
  } else if (bitsLeft(scan) < 0) {
    if (isLast && scan.marker != END_OF_FILE) scan.damage |= DATA_DAMAGED;
    else loseInterval(scan);
  }
}

/**
 * Decodes up to MCU row `end`. The components' blocks start at MCU row `top`. Lost MCUs are left as they were.
 * Returns 0 if it needs more of the file first.
 */
export function decodeRows(address: usize, top: i32, end: i32): i32 {
  const scan = changetype<Scan>(address);
  const isUsual = !scan.isProgressive && !scan.isArithmetic;
  for (; scan.y < end; scan.y++, scan.x = 0) {
    for (; scan.x < scan.across; scan.x++, scan.untilRestart--) {
      if (scan.untilRestart == 0 && !restart(scan)) return 0;
      if (scan.isLost) continue;
      if (!topUp(scan)) return 0;
      if (isUsual) decodeSequentialMcu(scan, scan.y - top);
      else decodeOtherMcu(scan, scan.y - top);
      if (bitsLeft(scan) <= 0) checkShortage(scan);
    }
  }
  return 1;
}

/** Passes over what is left of the scan, up to the marker after it. Returns 0 if it needs more of the file first. */
export function finishScan(address: usize): i32 {
  const scan = changetype<Scan>(address);
  if (scan.y == scan.down) noteStrayBytes(scan);
  for (; seekMarker(scan); passMarker(scan)) {
    if (scan.marker >= FIRST_VALID_MARKER && !isRestart(scan.marker)) return 1;
  }
  return 0;
}

/** What has gone wrong since the last call. */
export function takeDamage(address: usize): i32 {
  const scan = changetype<Scan>(address);
  let damage = scan.damage;
  scan.damage = 0;
  for (let next = scan.components; next != 0 && !scan.isArithmetic; next = changetype<Component>(next).next) {
    const component = changetype<Component>(next);
    if (load<u8>(component.dcTable + SAW_BAD_CODE) | load<u8>(component.acTable + SAW_BAD_CODE)) damage |= DATA_DAMAGED;
  }
  return damage;
}
