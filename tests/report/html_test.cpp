// The page, as headless Chromium shows it.
#include "walcrash/report/html.h"

#include <unistd.h>

#include <cstdio>

#include <fmt/format.h>

#include "report/samples.h"
#include "support/catch.h"
#include "support/sandbox.h"
#include "walcrash/base/text.h"

namespace walcrash::report {
namespace {

using test::Has;

// What a user can do and see. `see` notes its arguments as one line.
constexpr std::string_view kUser = R"(
const seen = [];
const see = (...values) => seen.push(values.join(' ; '));
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(element => element.innerText.replace(/\s+/g, ' '));
const control = name => document.querySelector(`[name="${name}"]`);
const type = (name, text) => {
  control(name).value = text;
  control(name).dispatchEvent(new Event('input'));
};
addEventListener('error', event => see('ERROR', event.message));
)";

// Opens the page, runs `steps` in it, and returns what they saw. Empty without a browser.
std::vector<std::string> visit(std::span<const result::Result> results, std::string_view steps,
                               std::string_view fragment = {}) {
  const test::Sandbox box;
  const std::string browser(trim(box.must(
      "command -v chromium || command -v chromium-browser || command -v google-chrome || true")));
  if (browser.empty()) {
    std::puts("SKIPPED: Chromium is not installed");
    return {};
  }
  box.write("page.html", html(results[0].name, results) + fmt::format(R"(<script>{}
addEventListener('load', () => {{
  try {{ {} }} catch (error) {{ see('ERROR', error); }}
  document.documentElement.replaceChildren('\n' + seen.join('\n') + '\n');
}});</script>)",
                                                                      kUser, steps));
  const std::string dump = box.must(fmt::format(
      "HOME=$PWD {} --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
      "--disable-background-networking --disable-component-update --disable-dev-shm-usage "
      "--user-data-dir=profile --window-size=1280,900 {} --dump-dom \"file://$PWD/page.html{}\" | "
      "sed '/^<[!/]*[Dh]/d; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\\&/g'",
      shell_quote(browser), ::geteuid() == 0 ? "--no-sandbox" : "", fragment));
  const std::vector<std::string_view> lines = lines_of(dump);
  REQUIRE_FALSE(lines.empty());
  REQUIRE_THAT(dump, !Has("ERROR"));
  return {lines.begin(), lines.end()};
}

}  // namespace

TEST_CASE("the page shows the matrix, and the timeline of the result that a link names", "[slow]") {
  std::vector results{test::proved("replace", "xfs"), test::lost_rename(), test::lost_rename()};
  results[2].model = "ext4";
  const std::vector seen = visit(results, R"(
      see(...texts('th'), ...texts('td'));
      see(...all('td a').map(link => link.hash));
      see(...all('details').map(result => result.open));
      see(...texts('#result-3 .lanes .clipped'));
      texts('#result-3 .line').forEach(line => see(line));)",
                                 "#result-3");
  if (seen.empty()) return;
  CHECK(seen == std::vector<std::string>{
                    " ; xfs ; linux ; ext4 ; replace ; proved ; violation ; violation",
                    "#result-1 ; #result-2 ; #result-3",
                    "false ; true ; true",
                    "sh[10] ; t ;  ; (promises) ; sync[11] ; t ; mv[12] ; f",
                    "1 in flight, kept sh[10] create t",
                    "2 durable sh[10] write t (4 bytes at 0)",
                    "3 sync sync[11] fsync t",
                    "4 lost mv[12] rename t to f copy.c:7",
                    "rule sync-directory: nothing synced . afterwards",
                    "repair fsync . after call 4",
                    "5 promise sh[10] mark \"saved\"",
                    "crash the power fails before the exit",
                    "6 after the crash sh[10] successful exit",
                });
}

TEST_CASE("users' bytes stay text on the page", "[slow]") {
  const std::vector results{test::lost_rename(test::hostile_text())};
  const std::vector seen = visit(results, R"(
      see(all('img').length, all('script').length);
      see(document.title);
      see(...texts('.line.lost .text'));
      see(...texts('h3'));)");
  if (seen.empty()) return;
  REQUIRE(seen.size() == 4);
  CHECK(seen[0] == "0 ; 3");
  const std::string markup =
      printable(test::hostile_text().substr(0, test::hostile_text().find('\xff')));
  for (std::size_t i = 1; i < seen.size(); ++i)
    CHECK_THAT(seen[i], Has(markup) && Has("caf\xc3\xa9"));
}

TEST_CASE("a timeline of 100,000 calls stays small, and can be searched", "[slow]") {
  const std::vector results{test::lost_rename_after(100000)};
  const std::vector seen = visit(results, R"(
      see(all('*').length < 1000, ...texts('.status'), ...texts('.selected'));
      type('call', '54321');
      see(...texts('.selected'));
      control('crash').click();
      see(...texts('.selected'));
      const scroller = all('.scroller')[0];
      scroller.scrollTop = 24 * 70000;
      scroller.dispatchEvent(new Event('scroll'));
      see(texts('.line .number')[0]);
      type('file', 'base/999');
      see(...texts('.status'));
      type('file', '');
      control('in-flight').click();
      see(...texts('.line:not(.note) .number'));)");
  if (seen.empty()) return;
  CHECK(seen == std::vector<std::string>{
                    "true ; 100,006 of 100,006 calls ; 100004 lost mv[12] rename t to f copy.c:7",
                    "54321 durable db[0] write base/864",
                    "crash the power fails before the exit",
                    "70001",
                    "101 of 100,006 calls",
                    "100001 ; 100004 ; 100005",
                });
}

TEST_CASE("results that share a trace store it once") {
  const std::vector one{test::lost_rename_after(5000)};
  const std::vector two{one[0], test::lost_rename_after(5000)};
  CHECK(html("", two).size() < html("", one).size() + 5000);
}

}  // namespace walcrash::report
