/** English and Korean. Each area defines its messages in both, and the types demand the same keys. */
import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Language = "en" | "ko";

export const useLanguage = create<{ language: Language }>()(
  persist((): { language: Language } => ({ language: navigator.language.startsWith("ko") ? "ko" : "en" }), {
    name: "rowcall-language",
  }),
);

/** Gives a hook for the messages in the chosen language. Outside components, call its `now()`. */
export function defineMessages<T extends object>(en: T, ko: NoInfer<T>): (() => T) & { now: () => T } {
  const messages = { en, ko };
  const useMessages = (): T => messages[useLanguage((state) => state.language)];
  return Object.assign(useMessages, { now: () => messages[useLanguage.getState().language] });
}
