/** The cache of the server's data. It is emptied when the key or the space changes. */
import { notifications } from "@mantine/notifications";
import { MutationCache, QueryClient } from "@tanstack/react-query";
import { errorText, isTransient } from "./errors";
import { useSession } from "./session";

export const queryClient = new QueryClient({
  defaultOptions: {
    // A server on this machine answers while the browser is offline.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && isTransient(error) },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    // A mutation with `meta: { inline: true }` shows its own error.
    onError: (error, _variables, _context, mutation) => {
      if (!mutation.meta?.inline) notifications.show({ color: "red", message: errorText(error), autoClose: 10_000 });
    },
  }),
});

useSession.subscribe(() => queryClient.clear());

/** Fetches again whatever is cached under these first keys. */
export async function refresh(...names: string[]): Promise<void> {
  await Promise.all(names.map((name) => queryClient.invalidateQueries({ queryKey: [name] })));
}
