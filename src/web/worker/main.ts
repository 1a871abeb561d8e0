// A worker's entry. It holds no code that other chunks share, since Safari runs an entry again when a chunk imports it.
// Calls wait in the port until the jobs have loaded.
addEventListener("message", ({ ports: [port] }) => import("./jobs.ts").then(({ serve }) => serve(port), reportError), {
  once: true,
});
