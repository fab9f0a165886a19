// Drawing the two panes and the help line.
#include "repl/browse/browser.h"
#include "repl/browse/screen.h"
#include "repl/view/list_view.h"
#include "repl/view/output.h"

enum { STATE_WIDTH = 10, TIME_WIDTH = 9, NAME_WIDTH = 14, CHARACTER_BYTES = 4 };

static const char HELP[] =
    "q leave  Enter open  Tab pane  / n N search  [ ] changes  w whole  Space b page";

G_GNUC_PRINTF(3, 4) static void put(Strip strip, Style style, const char *format, ...) {
  FORMATTED(text, format);
  g_autoptr(GString) styled = g_string_new(NULL);
  style_append(styled, span_of(text), style, output_is_colored());
  screen_put(strip, styled->str, 0);
}

/// Takes `width` columns off the end of a strip, if that leaves room for a name.
static Strip take_end(Strip *strip, int width) {
  width = strip->width - width >= NAME_WIDTH ? width : 0;
  strip->width -= width;
  return (Strip){strip->row, strip->column + strip->width, width};
}

static void draw_step(const Browser *browser, int step, Strip strip) {
  StepRow row = browser_step(browser, step);
  Style style = row.state == STEP_FAILED      ? STYLE_ERROR
                : row.state == STEP_UNCHANGED ? STYLE_FAINT
                                              : STYLE_PLAIN;
  if (strip.width >= NAME_WIDTH + STATE_WIDTH + TIME_WIDTH)
    put(take_end(&strip, TIME_WIDTH), STYLE_FAINT, "%*s", TIME_WIDTH,
        row.is_measured ? figure_seconds(row.seconds).text : "");
  put(take_end(&strip, STATE_WIDTH), style, " %s", step_state_name(row.state) ?: "");
  put(strip, style, "%3d %s%s%s", step, row.inside ? "  " : "", row.nested ? "+ " : "", row.brief);
}

static void draw_list(Browser *browser, int first_row, int width) {
  int rows = browser_rows(browser), count = (int)browser->entries->len;
  browser->top = MIN(browser->top, MAX(count - rows, 0));
  browser->top = CLAMP(browser->top, browser->selected - rows + 1, browser->selected);
  for (int i = browser->top; i < MIN(browser->top + rows, count); i++) {
    Strip strip = {first_row + i - browser->top, 0, width};
    Entry entry = browser_entry(browser, i);
    const Rewrite *rewrite = browser_rewrite(browser, entry);
    if (rewrite)
      put(strip, STYLE_PLAIN, "    %d.%d %s  %s", entry.step, entry.rewrite, rewrite->name,
          rewrite->op ?: "");
    else
      draw_step(browser, entry.step, strip);
    if (i == browser->selected)
      screen_highlight(strip);
  }
}

int draw_column_of(const Line *line, const char *at) {
  g_autoptr(GString) before = g_string_new(" ");
  text_append_visible(before, span_between(line->text.data, at));
  return screen_width(before->str);
}

static void highlight_match(const Browser *browser, const Line *line, Strip strip) {
  const char *match = span_find(line->text, browser->sought);
  if (!match)
    return;
  int start = MAX(draw_column_of(line, match) - browser->page->left, 0);
  int end = draw_column_of(line, match + strlen(browser->sought)) - browser->page->left;
  screen_highlight((Strip){strip.row, strip.column + start, MIN(end, strip.width) - start});
}

static void draw_page(const Browser *browser, Strip strip) {
  const Page *page = browser->page;
  int end = MIN(page->top + browser_rows(browser), (int)page->lines->len);
  for (int i = page->top; i < end; i++, strip.row++) {
    g_autofree char *styled =
        line_styled(page_line(page, i), (size_t)(page->left + strip.width) * CHARACTER_BYTES);
    screen_put(strip, styled, page->left);
    if (i == page->found)
      highlight_match(browser, page_line(page, i), strip);
  }
}

static void draw_titles(const Browser *browser, Strip list, Strip text) {
  put(list, STYLE_STRONG, " %s", browser->session->plan->source->name);
  Strip focus = browser->in_text ? text : list;
  const Page *page = browser->page;
  if (page) {
    g_autofree char *position = g_strdup_printf(" line %d/%u", page->top + 1, page->lines->len);
    put(take_end(&text, (int)strlen(position)), STYLE_FAINT, "%s", position);
  }
  Entry entry = browser_selection(browser);
  const char *view = browser->shows_whole || !entry.step ? "IR at" : "diff of";
  if (entry.rewrite)
    put(text, STYLE_STRONG, " %s %d.%d, %s", view, entry.step, entry.rewrite,
        browser_rewrite(browser, entry)->name);
  else
    put(text, STYLE_STRONG, " %s %d, %s", view, entry.step, browser_step(browser, entry.step).text);
  screen_highlight(focus);
}

static void draw_help(const Browser *browser, Strip strip) {
  if (browser->typed)
    put(strip, STYLE_PLAIN, "/%s", browser->typed->str);
  else if (browser->message)
    put(strip, STYLE_STRONG, "%s", browser->message);
  else
    put(strip, STYLE_FAINT, "%s", HELP);
}

void browser_draw(Browser *browser) {
  TerminalSize size = browser->size = screen_begin();
  int text_width = browser_text_width(browser);
  Strip list = {0, 0, browser_list_width(browser)};
  Strip text = {0, size.columns - text_width, text_width};
  if (size.rows > 2) {
    draw_titles(browser, list, text);
    text.row++;
  }
  draw_list(browser, text.row, list.width);
  if (list.width && text.width)
    screen_divide(list.width, text.row + browser_rows(browser));
  if (browser->page)
    draw_page(browser, text);
  else
    put(text, STYLE_FAINT, " working: %s", browser->progress ?: "");
  if (size.rows > 1)
    draw_help(browser, (Strip){size.rows - 1, 0, size.columns});
  screen_show();
}
