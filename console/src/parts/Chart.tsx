/** One series over time, as an area or as bars. */
import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Area, Bar, CartesianGrid, ComposedChart, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";

export interface Point {
  /** Milliseconds since 1970. */
  time: number;
  value: number;
  /** The value exactly, for the tooltip. */
  text: string;
}

interface Props {
  title: string;
  points: Point[];
  colour: string;
  /** `steps` holds each value over the time before its point. */
  shape: "line" | "steps" | "bars";
  isWhole?: boolean;
  formatTime: (time: number) => string;
  height: number;
}

const axis = { tickLine: false, axisLine: false, tick: { fontSize: 11, fill: "var(--mantine-color-dimmed)" } };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export default function Chart({ title, points, colour, shape, isWhole, formatTime, height }: Props): ReactNode {
  const paint = `var(--mantine-color-${colour}-5)`;
  const series = { dataKey: "value", fill: paint, isAnimationActive: false };
  const ends = [...new Set([points[0]?.time ?? 0, points.at(-1)?.time ?? 0])];
  return (
    <ResponsiveContainer height={height}>
      <ComposedChart data={points} aria-label={title} margin={{ top: 8, right: 4, bottom: 0, left: 0 }}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          {...axis}
          {...(shape !== "bars" && { type: "number", domain: ["dataMin", "dataMax"], ticks: ends })}
          dataKey="time"
          height={20}
          minTickGap={24}
          interval="preserveStartEnd"
          tickFormatter={formatTime}
        />
        <YAxis
          {...axis}
          width="auto"
          tickCount={3}
          allowDecimals={!isWhole}
          tickFormatter={(value: number) => compact.format(value)}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: "var(--mantine-color-default-border)" }}
          content={({ payload }) => {
            const point = payload[0]?.payload as Point | undefined;
            return (
              point && (
                <Text size="xs" className="chart-tip">
                  {formatTime(point.time)} · <b>{point.text}</b>
                </Text>
              )
            );
          }}
        />
        {shape === "bars" ? (
          <Bar {...series} radius={[3, 3, 0, 0]} maxBarSize={28} />
        ) : (
          <Area
            {...series}
            type={shape === "steps" ? "stepBefore" : "linear"}
            stroke={paint}
            strokeWidth={2}
            fillOpacity={0.14}
          />
        )}
      </ComposedChart>
    </ResponsiveContainer>
  );
}
