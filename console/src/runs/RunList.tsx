export default function RunList(): null {
  return null;
}
