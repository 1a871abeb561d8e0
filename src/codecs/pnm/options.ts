import { choice, field, type Values } from "../../options/fields.ts";

export const PNM = {
  pnmType: field(choice(["pgm", "ppm", "pam"]), { help: "The kind of PNM.", default: "by channels" }),
};

export type PnmOptions = Values<typeof PNM>;
