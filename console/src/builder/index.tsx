/** The builder: the list of workflows, and the canvas of each. */
import type { ReactNode } from "react";
import { Route, Routes } from "react-router";
import { WorkflowList } from "./WorkflowList";
import { WorkflowPage } from "./WorkflowPage";
import "./builder.css";
import "./canvas/canvas.css";

export default function Builder(): ReactNode {
  return (
    <Routes>
      <Route index element={<WorkflowList />} />
      <Route path=":name" element={<WorkflowPage />} />
    </Routes>
  );
}
