/** The files that tools made. Raster images are shown, and every file can be downloaded. */
import { Button, Group, Image, Stack } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, type SavedFile } from "../api/client";
import { collect, saveAs } from "../api/download";
import { IMAGE } from "../api/upload";
import { formatBytes } from "./format";

function Picture({ blob, name }: { blob: Blob; name: string }): ReactNode {
  function show(image: HTMLImageElement): () => void {
    // With a raster type, a browser tells the raster formats apart by their bytes, and never takes it for SVG.
    image.src = URL.createObjectURL(new Blob([blob], { type: "image/png" }));
    const url = image.src;
    return () => URL.revokeObjectURL(url);
  }
  return <Image ref={show} alt={name} mah={280} w="auto" maw="100%" fit="contain" radius="sm" />;
}

type Named = Pick<SavedFile, "name" | "sha256" | "size">;

function OneFile({ file }: { file: Named }): ReactNode {
  const fetchFile = (): Promise<Blob> => collect(api.files.downloadFile({ sha256: file.sha256 }));
  const image = useQuery({
    queryKey: ["file", file.sha256],
    queryFn: fetchFile,
    enabled: IMAGE.test(file.name),
    staleTime: Infinity,
    gcTime: 10_000,
  });
  const save = useMutation({ mutationFn: async () => saveAs(file.name, image.data ?? (await fetchFile())) });
  return (
    <Stack gap={6} align="flex-start" maw="100%">
      {image.data && <Picture blob={image.data} name={file.name} />}
      <Button
        size="xs"
        variant="default"
        maw="100%"
        leftSection={<IconDownload size={14} />}
        loading={save.isPending}
        onClick={() => save.mutate()}
      >
        {file.name}
        {file.size > 0n && ` · ${formatBytes(Number(file.size))}`}
      </Button>
    </Stack>
  );
}

export function SavedFiles({ files }: { files: Named[] }): ReactNode {
  if (files.length === 0) return null;
  return (
    <Group align="flex-end" gap="sm">
      {files.map((file, index) => (
        <OneFile key={index} file={file} />
      ))}
    </Group>
  );
}
