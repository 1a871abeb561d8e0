/** One run of a command, as its flags and operands gave it. */
export interface Call {
  name: string;
  operands: string[];
  /** Checked against the command's table. */
  options: Record<string, unknown>;
  /** The files that options name, such as overlays and a codebook. They are inputs too. */
  namedFiles: string[];
  output: string;
  overwrite: boolean;
  json: boolean;
  quiet: boolean;
}
