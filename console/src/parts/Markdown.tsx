/** A model's text as Markdown. HTML in it stays text, and an image becomes a link, so that nothing is fetched. */
import { Typography } from "@mantine/core";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

/** Parsing more would hold the page up. */
const MOST_CHARS = 30_000;

function Link({ href, children }: { href?: string; children: ReactNode }): ReactNode {
  if (!href || !/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

const components: Components = {
  a: ({ href, children }) => <Link href={href}>{children}</Link>,
  img: ({ src, alt }) => <Link href={src}>{alt || src}</Link>,
};

export const Markdown = memo(function Markdown({ children }: { children: string }): ReactNode {
  if (children.length > MOST_CHARS) return <div className="plain-text">{children}</div>;
  return (
    <Typography className="markdown">
      <ReactMarkdown remarkPlugins={[[remarkGfm, { singleTilde: false }]]} components={components}>
        {children}
      </ReactMarkdown>
    </Typography>
  );
});
