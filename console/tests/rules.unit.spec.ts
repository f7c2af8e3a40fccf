import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { expect, test } from "@playwright/test";
import { complete, completions } from "../src/parts/completion";
import { formatCredits, parseCredits } from "../src/parts/format";
import { historyOf, recentPace } from "../src/runs/history";
import { reasonIn } from "../src/runs/reasons";
import { afterScroll, barFor, barRange } from "../src/runs/scroll";

test("credits stay exact past the precision of a float", () => {
  expect(parseCredits("999,999,999,999.999999")).toBe(999_999_999_999_999_999n);
  expect(formatCredits(999_999_999_999_999_999n)).toBe("999,999,999,999.999999");
  expect([" .5", "7.", "0"].map(parseCredits)).toEqual([500_000n, 7_000_000n, 0n]);
  expect([0n, 10n, -1_500_000n].map(formatCredits)).toEqual(["0", "0.00001", "-1.5"]);
});

test("a doubtful amount is no amount", () => {
  for (const text of ["", ".", "1,5", "0,500", "-1", "1e3", "0.0000001", "1000000000001", "10원"]) {
    expect(parseCredits(text), text).toBeUndefined();
  }
});

test("a reason is Korean around what others said, and an unknown one stays as it came", () => {
  const reason =
    "using `b` while `a` is down (HTTP 503 (busy)), and waiting for the provider's rate limit: $& {1} (tool `t`)";
  expect(reasonIn("ko", reason)).toBe(
    "`a` 장애로 `b` 사용 중(HTTP 503 (busy)), 제공자의 속도 제한으로 대기 중: $& {1} (도구 `t`)",
  );
  expect(reasonIn("en", reason)).toBe(reason);
  expect(reasonIn("ko", "waiting for rain")).toBe("waiting for rain");
});

test("every stage of typing a Korean name offers it", () => {
  const stages = { 리뷰: "ㄹ 리 립 리뷰", 과일: "ㄱ 고 과 광 과이", 날개: "나 날 낡" };
  for (const [name, typed] of Object.entries(stages)) {
    for (const stage of typed.split(" ")) {
      expect(completions(`{{${stage}`, 2 + stage.length, ["id", name]), stage).toEqual([name]);
    }
  }
});

test("completion keeps to an open name", () => {
  expect(completions("{{NA", 4, ["surname", "name", "id"])).toEqual(["name", "surname"]);
  for (const text of ["{{id}} ", "\\{{", '{{"', "{{\n"]) expect(completions(text, text.length, ["id"])).toEqual([]);
  expect(complete("a {{re}} b", 6, "review")).toEqual({ text: "a {{review}} b", caret: 12 });
  expect(complete("{{ and {{id}}", 2, "two\nlines").text).toBe("{{two lines}} and {{id}}");
});

test("a hundred million rows fit a scroll bar, and a wheel skips none", () => {
  const range = 100_000_000 * 34;
  const start = { top: 0, scrollTop: 0 };
  expect(barRange(range)).toBeLessThan(17_000_000);
  expect(afterScroll(start, barRange(range), range).top).toBe(range);
  const middle = afterScroll(start, barRange(range) / 2, range);
  expect(middle.top).toBe(range / 2);
  expect(afterScroll(middle, middle.scrollTop + 120, range).top).toBe(range / 2 + 120);
  expect(barFor(middle.top, range)).toBe(middle.scrollTop);
  expect(afterScroll({ top: 900, scrollTop: 50 }, 0, range).top).toBe(0);
});

test("the pace is not dragged down by a pause, nor made negative by a retry", () => {
  const at = (seconds: number, ended: bigint) => ({
    time: timestampFromMs(seconds * 1000),
    ended,
    failed: 0n,
    chargedMicrocredits: 0n,
  });
  const moments = historyOf({ createTime: timestampFromMs(0) }, [
    at(1, 10n),
    at(2, 20n),
    at(3, 15n),
    at(4, 25n),
    at(104, 35n),
  ]);
  expect(moments.map((moment) => moment.rowsPerSecond)).toEqual([10, 10, 10, 0, 10, 0.1]);
  expect(recentPace(moments)).toBe(10);
});
