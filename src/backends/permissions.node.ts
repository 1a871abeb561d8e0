interface PermissionDescriptor {
  name: string;
  kind?: string;
}

interface DenoGlobal {
  permissions: { querySync(descriptor: PermissionDescriptor): { state: string } };
}

export const { Deno } = globalThis as { Deno?: DenoGlobal };

/** Whether Deno has granted `descriptor`, without prompting for it. Always true under Node. */
export function hasPermission(descriptor: PermissionDescriptor): boolean {
  return !Deno || Deno.permissions.querySync(descriptor).state === "granted";
}
