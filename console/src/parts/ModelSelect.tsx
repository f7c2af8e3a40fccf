/** Chooses a configured model, shown with its price, or takes any typed name such as `openai/ID`. */
import { Autocomplete, Text, type AutocompleteProps } from "@mantine/core";
import { IconSelector } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Price } from "../api/client";
import { modelsQuery } from "../api/queries";
import { formatCredits } from "./format";
import { useCommon } from "./messages";

export function priceText(price: Price | undefined): string {
  const t = useCommon.now();
  if (!price) return "";
  const { perCall, perMillionInputTokens: input, perMillionOutputTokens: output } = price;
  const parts = [
    perCall > 0n && t.perCall(formatCredits(perCall)),
    input + output > 0n && t.perTokens(formatCredits(input), formatCredits(output)),
  ];
  return parts.filter(Boolean).join(" + ") || t.free;
}

export function ModelSelect(props: AutocompleteProps & { value: string }): ReactNode {
  const t = useCommon();
  const models = useQuery(modelsQuery).data ?? [];
  const names = models.map((model) => model.name);
  const priceOf = (name: string): string => priceText(models.find((model) => model.name === name)?.price);
  return (
    <Autocomplete
      label={t.model}
      placeholder={t.modelPlaceholder}
      description={priceOf(props.value) || undefined}
      inputWrapperOrder={["label", "input", "description", "error"]}
      rightSection={<IconSelector size={16} />}
      rightSectionPointerEvents="none"
      data={names}
      filter={names.includes(props.value) ? ({ options }) => options : undefined}
      renderOption={({ option }) => (
        <div>
          {option.value}
          <Text size="xs" opacity={0.8}>
            {priceOf(option.value)}
          </Text>
        </div>
      )}
      {...props}
    />
  );
}
