import { IconTable } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { datasetsQuery } from "../api/queries";
import { useLanguage } from "../language";
import { formatCount, formatTime } from "../parts/format";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { DeleteButton } from "./actions";
import { useSpaceText } from "./messages";

export function Datasets(): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const { language } = useLanguage();
  return (
    <Section title={t.tabs.datasets} hint={t.datasetsHint}>
      <Loaded query={useQuery(datasetsQuery)}>
        {(datasets) => (
          <ListTable
            items={datasets}
            keyOf={({ id }) => id}
            empty={<Empty icon={IconTable} title={t.noDatasets} />}
            columns={[
              { title: common.name, cell: ({ name, id }) => <span className="plain-text">{name || id}</span> },
              { title: t.rows, kind: "number", cell: ({ rowCount }) => formatCount(rowCount) },
              { title: t.columns, kind: "number", isMinor: true, cell: ({ columns }) => formatCount(columns.length) },
              {
                title: t.created,
                kind: "number",
                isMinor: true,
                cell: ({ createTime }) => formatTime(createTime, language),
              },
              {
                title: t.actions,
                kind: "actions",
                cell: ({ name, id }) => (
                  <DeleteButton
                    name={name || id}
                    text={t.deleteDatasetHint}
                    changes={["datasets"]}
                    onDelete={() => api.datasets.deleteDataset({ datasetId: id })}
                  />
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
