import type { ComponentChildren } from 'preact';

export interface Column<T> {
  title: string;
  /** `number` aligns right; `wide` is left out of a narrow window. */
  class?: string;
  cell: (item: T) => ComponentChildren;
}

export function Table<T>({ items, columns }: { items: T[]; columns: Column<T>[] }) {
  return (
    <div class="card table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" class={column.class}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item, index) => (
            <tr key={index}>
              {columns.map((column) => (
                <td key={column.title} class={column.class}>
                  {column.cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
