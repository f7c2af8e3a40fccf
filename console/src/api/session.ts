/** The key that this tab is signed in with, and the space that an administrator has switched to. */
import { create } from "zustand";

const KEY = "rowcall-key";
const SPACE = "rowcall-space";

interface Session {
  key: string;
  /** Empty for the key's own. */
  space: string;
  /** The server refused the last key. */
  wasRefused: boolean;
}

export const useSession = create<Session>(() => ({
  key: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "",
  space: sessionStorage.getItem(SPACE) ?? "",
  wasRefused: false,
}));

export function signIn(key: string, remember: boolean): void {
  (remember ? localStorage : sessionStorage).setItem(KEY, key);
  useSession.setState({ key, wasRefused: false });
}

export function signOut(wasRefused = false): void {
  localStorage.removeItem(KEY);
  sessionStorage.clear();
  useSession.setState({ key: "", space: "", wasRefused });
}

// Whoever signs out on a shared computer must not stay signed in in the other tabs.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === KEY && newValue === null && oldValue === useSession.getState().key) signOut();
});

export function switchSpace(space: string): void {
  sessionStorage.setItem(SPACE, space);
  useSession.setState({ space });
}
