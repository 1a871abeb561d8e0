import { portOf } from "../backends/threads/port.ts";
import { serve } from "./serve.ts";

serve(portOf(self as unknown as MessagePort));
