/** Small things that every part of the builder uses. */
import { ActionIcon, Code, Tooltip, type ActionIconProps } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { KeyboardEvent, MouseEventHandler, ReactNode } from "react";
import { useEditorState } from "./editor";

interface Props extends ActionIconProps {
  icon: Icon;
  label: string;
  onClick: MouseEventHandler;
}

export function IconButton({ icon: Picture, label, ...rest }: Props): ReactNode {
  return (
    <Tooltip label={label} openDelay={400}>
      <ActionIcon variant="subtle" color="gray" className="icon-button" aria-label={label} {...rest}>
        <Picture size={rest.size === "sm" ? 15 : 18} stroke={1.7} />
      </ActionIcon>
    </Tooltip>
  );
}

/** The server's sentences put names in backticks. */
export function Ticked({ children }: { children: string }): ReactNode {
  return children.split(/`([^`]*)`/).map((part, index) =>
    index % 2 ? (
      <Code key={index} className="ticked">
        {part}
      </Code>
    ) : (
      part
    ),
  );
}

/** Not the Enter that ends a Hangul syllable, which Safari marks only by its code. */
export const isEnter = (event: KeyboardEvent): boolean =>
  event.key === "Enter" && !event.nativeEvent.isComposing && event.keyCode !== 229;

/** Its controls are off where the workflow cannot be changed. */
export function Editable({ children }: { children: ReactNode }): ReactNode {
  return (
    <fieldset className="editable" disabled={!useEditorState((state) => state.canEdit)}>
      {children}
    </fieldset>
  );
}
