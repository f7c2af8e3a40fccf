export default function RunPage(): null {
  return null;
}
