// The option of formats that store chroma apart from luma.
import { choice, field, type Values } from "../fields.ts";

const SUBSAMPLINGS = ["444", "422", "420", "auto"] as const;

export const CHROMA = {
  subsampling: field(
    {
      ...choice([...SUBSAMPLINGS, 444, 422, 420], { "4:4:4": "444", "4:2:2": "422", "4:2:0": "420" }),
      expected: `one of ${SUBSAMPLINGS.join(", ")}`,
      control: { kind: "choice", choices: SUBSAMPLINGS },
    },
    {
      help: "How much colour detail to keep. With auto, a JPEG's picture and quality decide.",
      default: "420; a video's own; auto with targetScore",
    },
  ),
};

export type ChromaOptions = Values<typeof CHROMA>;
