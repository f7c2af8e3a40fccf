import { createTheme, type CSSVariablesResolver } from "@mantine/core";
import { useCommon } from "../parts/messages";

const dialog = {
  defaultProps: {
    closeButtonProps: {
      get "aria-label"() {
        return useCommon.now().close;
      },
    },
  },
  styles: { title: { fontWeight: 600 } },
};

export const theme = createTheme({
  primaryColor: "indigo",
  primaryShade: { light: 8, dark: 8 },
  defaultRadius: "md",
  respectReducedMotion: true,
  cursorType: "pointer",
  fontFamily:
    'Inter, -apple-system, "Segoe UI", Roboto, Pretendard, "Apple SD Gothic Neo", "Malgun Gothic", "Noto Sans CJK KR", sans-serif',
  headings: {
    fontWeight: "650",
    sizes: { h1: { fontSize: "1.4rem" }, h2: { fontSize: "1rem" }, h3: { fontSize: "0.875rem" } },
  },
  components: {
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600 } },
    Checkbox: { defaultProps: { radius: "sm" } },
    Popover: { defaultProps: { shadow: "md" } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ["label", "input", "description", "error"] } },
    Modal: dialog,
    Drawer: dialog,
  },
});

/** Mantine's own greys and tints are too faint for WCAG's contrast of 4.5. */
export const colourVariables: CSSVariablesResolver = ({ colors }) => {
  const tints = (shade: (name: string) => string): Record<string, string> =>
    Object.fromEntries(
      Object.keys(colors).flatMap((name) =>
        ["light-color", "text"].map((use) => [`--mantine-color-${name}-${use}`, shade(name)]),
      ),
    );
  return {
    variables: {},
    light: {
      ...tints((name) => `color-mix(in srgb, var(--mantine-color-${name}-9) 80%, black)`),
      "--mantine-color-dimmed": "#5f6771",
      "--mantine-color-placeholder": "#6e7680",
      "--mantine-color-error": colors.red[9],
      "--mantine-color-red-filled": colors.red[9],
      "--page": colors.gray[0],
      "--line": colors.gray[2],
    },
    dark: {
      ...tints((name) => `var(--mantine-color-${name}-3)`),
      "--mantine-color-text": "#e2e3e5",
      "--mantine-color-dimmed": "#a6a8ad",
      "--mantine-color-placeholder": "#999ba0",
      "--mantine-color-error": colors.red[4],
      "--mantine-color-red-filled": colors.red[9],
      "--page": colors.dark[8],
      "--line": colors.dark[5],
    },
  };
};
