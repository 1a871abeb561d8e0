import { parent } from "../backends/threads/spawn.node.ts";
import { rangesOfLocal } from "../io/file.node.ts";
import { serve } from "./serve.ts";

serve(parent, rangesOfLocal);
