/** The pages, by the part of the URL after `#`. The server then serves only files, under any path prefix. */
import { Button } from "@mantine/core";
import { IconAlertTriangle, IconMapOff } from "@tabler/icons-react";
import { lazy, type ReactNode } from "react";
import { createHashRouter, Navigate, useRouteError } from "react-router";
import { errorText } from "../api/errors";
import { Empty } from "../parts/states";
import { useShell } from "./messages";
import { Shell } from "./Shell";

const NewRun = lazy(() => import("../new-run/NewRun"));
const RunList = lazy(() => import("../runs/RunList"));
const RunPage = lazy(() => import("../runs/RunPage"));
const Builder = lazy(() => import("../builder"));
const SpacePage = lazy(() => import("../space/SpacePage"));

function NotFound(): ReactNode {
  return <Empty icon={IconMapOff} title={useShell().notFound} />;
}

/** Also what an open tab meets after an upgrade, when the files of its pages are gone. */
function Crashed(): ReactNode {
  const t = useShell();
  return (
    <Empty icon={IconAlertTriangle} title={t.crashed} hint={errorText(useRouteError())}>
      <Button onClick={() => location.reload()}>{t.reload}</Button>
    </Empty>
  );
}

const pages = [
  { index: true, element: <Navigate to="/runs" replace /> },
  { path: "new", element: <NewRun /> },
  { path: "runs", element: <RunList /> },
  { path: "runs/:runId", element: <RunPage /> },
  { path: "workflows/*", element: <Builder /> },
  { path: "space/:tab?", element: <SpacePage /> },
  { path: "*", element: <NotFound /> },
];

export const router = createHashRouter([
  { element: <Shell />, children: [{ errorElement: <Crashed />, children: pages }] },
]);
