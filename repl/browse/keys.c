// What each key does. None of it waits for a job.
#include "repl/browse/browser.h"
#include "repl/browse/screen.h"

enum { FAR = G_MAXINT / 2, CONTROL_L = '\f' };

static void scroll_text(Browser *browser, int lines) {
  Page *page = browser->page;
  if (!page)
    return;
  // A search or a jump to a change may have gone further than scrolling does.
  int last = MAX((int)page->lines->len - browser_rows(browser), page->top);
  page->top = CLAMP(page->top + lines, 0, last);
  page->found = -1;
}

static void scroll_sideways(Browser *browser, int direction) {
  Page *page = browser->page;
  if (page)
    page->left = MAX(page->left + direction * MAX(browser_text_width(browser) / 2, 1), 0);
}

static void move(Browser *browser, int rows) {
  if (browser->in_text)
    scroll_text(browser, rows);
  else
    browser_select(browser, browser->selected + rows);
}

static bool is_unchanged(const Browser *browser, Entry entry) {
  return !entry.step ||
         (!entry.rewrite && browser_step(browser, entry.step).state == STEP_UNCHANGED);
}

/// After the last change of a page comes the next entry that is not known to change nothing.
static void go_to_change(Browser *browser, int direction) {
  Page *page = browser->page;
  for (int i = page ? page->top + direction : -1; i >= 0 && i < (int)page->lines->len;
       i += direction)
    if (page_line(page, i)->starts_change) {
      page->top = i;
      return;
    }
  for (int i = browser->selected + direction; i >= 0 && i < (int)browser->entries->len;
       i += direction)
    if (!is_unchanged(browser, browser_entry(browser, i))) {
      browser_select(browser, i);
      return;
    }
  browser_say(browser, "no %s change", direction > 0 ? "later" : "earlier");
}

static bool entry_matches(const Browser *browser, int index) {
  Entry entry = browser_entry(browser, index);
  const Rewrite *rewrite = browser_rewrite(browser, entry);
  if (!rewrite)
    return strstr(browser_step(browser, entry.step).text, browser->sought);
  EACH_STRING (
      name, STRINGS(rewrite->name, rewrite->op ?: "", rewrite->made ?: "", rewrite->erased ?: ""))
    if (strstr(name, browser->sought))
      return true;
  return false;
}

static bool line_matches(const Browser *browser, int index) {
  return span_find(page_line(browser->page, index)->text, browser->sought);
}

/// The first match after `from`, going round the end; or -1.
static int find(Browser *browser, bool (*matches)(const Browser *, int), int count, int from,
                int direction) {
  for (int i = 1; i <= count; i++) {
    int index = (from + direction * i + 2 * count) % count;
    if (matches(browser, index))
      return index;
  }
  browser_say(browser, "not found in the %s: %s", browser->in_text ? "text" : "list",
              browser->sought);
  return -1;
}

static void search_text(Browser *browser, int direction) {
  Page *page = browser->page;
  int from = page->found >= 0 ? page->found : page->top - (direction > 0);
  page->found = find(browser, line_matches, (int)page->lines->len, from, direction);
  if (page->found < 0)
    return;
  int rows = browser_rows(browser), width = browser_text_width(browser);
  if (page->found < page->top || page->found >= page->top + rows)
    page->top = MAX(page->found - rows / 2, 0);
  const Line *line = page_line(page, page->found);
  int column = draw_column_of(line, span_find(line->text, browser->sought));
  page->left = column + (int)strlen(browser->sought) <= width ? 0 : MAX(column - width / 4, 0);
}

static void search(Browser *browser, int direction) {
  if (!browser->sought) {
    browser_say(browser, "/ starts a search");
  } else if (!browser->in_text) {
    int index =
        find(browser, entry_matches, (int)browser->entries->len, browser->selected, direction);
    if (index >= 0)
      browser_select(browser, index);
  } else if (browser->page) {
    search_text(browser, direction);
  } else {
    browser_say(browser, "the text is not there yet; n searches again");
  }
}

static void type(Browser *browser, int key) {
  GString *typed = browser->typed;
  if (key == PRESS_BACKSPACE && typed->len) {
    g_string_truncate(typed, g_utf8_prev_char(typed->str + typed->len) - typed->str);
  } else if (key == PRESS_BACKSPACE || key == PRESS_ESCAPE) {
    g_string_free(g_steal_pointer(&browser->typed), true);
  } else if (key == PRESS_ENTER) {
    if (typed->len) {
      g_free(browser->sought);
      browser->sought = g_strdup(typed->str);
    }
    g_string_free(g_steal_pointer(&browser->typed), true);
    search(browser, 1);
  } else if (key > 0 && g_unichar_isprint(key)) {
    g_string_append_unichar(typed, key);
  }
}

static void open_or_close(Browser *browser) {
  int step = browser_selection(browser).step;
  if (!step) {
    browser_say(browser, "the source has no rewrites");
    return;
  }
  Fold *fold = &browser->folds[step];
  if (browser->folds_steps && browser_step(browser, step).nested && !fold->is_open)
    fold->shows_nested = !fold->shows_nested;
  else
    fold->is_open = !fold->is_open;
  browser_relist(browser, (Entry){step});
}

/// The letters that stand for other keys, as in less.
static int plain_key(int key) {
  static const int keys[][2] = {{'k', PRESS_UP},    {'j', PRESS_DOWN}, {'h', PRESS_LEFT},
                                {'l', PRESS_RIGHT}, {'g', PRESS_HOME}, {'G', PRESS_END},
                                {'q', PRESS_LEAVE}};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    if (keys[i][0] == key)
      return keys[i][1];
  return key;
}

void browser_press(Browser *browser, int key) {
  g_clear_pointer(&browser->message, g_free);
  if (browser->typed && key != PRESS_LEAVE && key != CONTROL_L) {
    type(browser, key);
    return;
  }
  int rows = browser_rows(browser);
  key = plain_key(key);
  switch (key) {
  case PRESS_LEAVE:
    browser->is_leaving = true;
    break;
  case PRESS_UP:
  case PRESS_DOWN:
    move(browser, key == PRESS_UP ? -1 : 1);
    break;
  case PRESS_PAGE_UP:
  case PRESS_PAGE_DOWN:
    move(browser, key == PRESS_PAGE_UP ? -rows : rows);
    break;
  case PRESS_HOME:
  case PRESS_END:
    move(browser, key == PRESS_HOME ? -FAR : FAR);
    break;
  case PRESS_LEFT:
  case PRESS_RIGHT:
    scroll_sideways(browser, key == PRESS_LEFT ? -1 : 1);
    break;
  case 'b':
  case ' ':
    scroll_text(browser, key == 'b' ? -rows : rows);
    break;
  case '[':
  case ']':
    go_to_change(browser, key == '[' ? -1 : 1);
    break;
  case 'N':
  case 'n':
    search(browser, key == 'N' ? -1 : 1);
    break;
  case '/':
    browser->typed = g_string_new(NULL);
    break;
  case '\t':
    browser->in_text = !browser->in_text;
    break;
  case 'u':
    browser->folds_steps = !browser->folds_steps;
    browser_relist(browser, browser_selection(browser));
    break;
  case 'w':
    browser->shows_whole = !browser->shows_whole;
    g_clear_pointer(&browser->page, page_free);
    break;
  case PRESS_ENTER:
    open_or_close(browser);
    break;
  case CONTROL_L:
    screen_forget();
    break;
  default:
    break;
  }
}
