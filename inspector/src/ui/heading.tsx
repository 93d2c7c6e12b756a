import type { ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';

interface Props {
  title: string;
  before?: ComponentChildren;
  after?: ComponentChildren;
  children?: ComponentChildren;
}

/** A page's title, which is also the tab's, with its controls on the right. */
export function Heading({ title, before, after, children }: Props) {
  useEffect(() => {
    document.title = `${title} · Turnkeep`;
  }, [title]);
  return (
    <div class="heading row">
      {before && <span class="crumb">{before}</span>}
      <h1>{title}</h1>
      {after}
      <div class="row end">{children}</div>
    </div>
  );
}
