import { choice, field, integer, type Values } from "../../options/fields.ts";

export const FRACTAL = {
  rangeSize: field(choice([4, 8, 16]), { help: "The side of a range block.", default: "a quadtree" }),
  domainStep: field(integer(1, 256), { help: "Source pixels between domain blocks.", default: 4 }),
  isometries: field(choice([1, 8]), { help: "Turns and mirrors to try.", default: 8 }),
  search: field(choice(["full", "classified"]), { help: "Which pairs to test.", default: "classified" }),
};

export type FractalOptions = Values<typeof FRACTAL>;
