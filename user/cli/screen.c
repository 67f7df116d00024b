#include "cli/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <termios.h>
#include <wchar.h>
#undef columns /* a macro of term.h */

#include "base/file.h"
#include "base/text.h"
#include "render/top/tables.h"

#define FIRST_ROW    4
#define ESCAPE       27
#define ESCAPE_MS    25
#define FILTER_BYTES 64
#define KEYS         "1-4 view  s sort  / filter  Enter callers  Esc back  p pause  w save  q quit"

struct screen {
	SCREEN *terminal;
	struct profile *profile; /* NULL until the first interval has ended */
	enum top_view view;
	size_t sorted[TOP_VIEWS], selected, top_row;
	VEC(char *) callees; /* whose callers have been asked for, in turn */
	char filter[FILTER_BYTES];
	char *message;
	bool is_paused, is_typing;
};

/* All that a signal's handler needs to give the terminal back. */
static struct termios first_modes;
static char farewell[256];

static void restore_terminal(void)
{
	if (!*farewell)
		return;
	write_all(STDOUT_FILENO, farewell, strlen(farewell));
	tcsetattr(STDIN_FILENO, TCSANOW, &first_modes);
}

static void on_fatal_signal(int number)
{
	restore_terminal();
	raise(number);
}

static void guard_terminal(void)
{
	static const int fatal[] = { SIGQUIT, SIGILL,  SIGABRT, SIGBUS,  SIGFPE,
				     SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
	const struct sigaction action = { .sa_handler = on_fatal_signal,
					  .sa_flags = (int)SA_RESETHAND };

	snprintf(farewell, sizeof(farewell), "%s%s%s%s", tigetstr("sgr0") ?: "",
		 tigetstr("rmkx") ?: "", tigetstr("cnorm") ?: "", tigetstr("rmcup") ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		sigaction(fatal[i], &action, NULL);
	at_quick_exit(restore_terminal);
}

bool screen_is_possible(void)
{
	int ignored;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    setupterm(NULL, STDOUT_FILENO, &ignored))
		return false;

	bool can_move = tigetstr("cup");

	del_curterm(cur_term);
	return can_move;
}

/* Fills a line of the screen, with as much of the text as fits. */
static void put_line(int y, attr_t look, const char *text)
{
	mbstate_t state = {};
	int x = 0;

	attrset((int)look);
	mvhline(y, 0, ' ' | look, COLS);
	for (size_t size; *text && y < LINES; text += size) {
		wchar_t letter;

		size = mbrtowc(&letter, text, strlen(text), &state);

		bool is_valid = size <= strlen(text) && wcwidth(letter) >= 0;

		x += is_valid ? wcwidth(letter) : 1;
		if (x > COLS)
			break;
		size = is_valid ? size : 1;
		addnstr(is_valid ? text : "?", (int)size);
		state = (mbstate_t){};
	}
}

static void put_own_line(int y, attr_t look, char *text)
{
	put_line(y, look, text);
	free(text);
}

static size_t visible_rows(void)
{
	return (size_t)MAX(LINES - FIRST_ROW - 1, 1);
}

static struct table current_table(const struct screen *screen)
{
	bool has_callee = screen->callees.count;
	struct table table =
		has_callee ? table_of_callers(screen->profile, *vec_last(&screen->callees))
			   : table_of(screen->profile, screen->view);

	table_arrange(&table, has_callee ? "" : screen->filter,
		      has_callee ? 0 : screen->sorted[screen->view] % (table.column_count + 1));
	return table;
}

static char *place_text(const struct screen *screen)
{
	char tabs[TOP_VIEWS * 16], *end = tabs;

	if (screen->callees.count)
		return alloc_printf("%sCallers of %s", screen->is_paused ? "PAUSED  " : "",
				    *vec_last(&screen->callees));
	for (enum top_view view = 0; view < TOP_VIEWS; view++)
		end += sprintf(end, view == screen->view ? "[%d %s] " : " %d %s  ", view + 1,
			       top_view_names[view]);
	return alloc_printf("%s%s%s%s", tabs, screen->is_paused ? " PAUSED " : "",
			    *screen->filter ? " filter: " : "", screen->filter);
}

static void draw_table(struct screen *screen)
{
	CLEANUP(table_release) struct table table = current_table(screen);
	size_t room = visible_rows();

	screen->selected = MIN(screen->selected, MAX(table.rows.count, 1) - 1);
	screen->top_row =
		CLAMP(screen->top_row, MAX(screen->selected + 1, room) - room, screen->selected);
	put_own_line(0, A_BOLD, top_heading(screen->profile));
	put_own_line(1, A_NORMAL, top_states(screen->profile));
	put_own_line(2, A_NORMAL, place_text(screen));
	put_own_line(3, A_BOLD | A_UNDERLINE,
		     table_line(&table, NULL,
				screen->callees.count
					? 0
					: screen->sorted[screen->view] % (table.column_count + 1)));
	if (!table.rows.count)
		put_line(FIRST_ROW, A_NORMAL, table.absence);
	for (size_t i = screen->top_row; i < MIN(table.rows.count, screen->top_row + room); i++)
		put_own_line(FIRST_ROW + (int)(i - screen->top_row),
			     i == screen->selected ? A_REVERSE : A_NORMAL,
			     table_line(&table, &table.rows.items[i], 0));
}

static void draw(struct screen *screen)
{
	erase();
	if (screen->profile)
		draw_table(screen);
	else
		put_line(0, A_BOLD, "Recording the first interval...");
	if (screen->is_typing)
		put_own_line(
			LINES - 1, A_BOLD,
			alloc_printf("Filter (Enter keeps it, Esc clears it): %s", screen->filter));
	else
		put_line(LINES - 1, A_BOLD, screen->message ?: KEYS);
	refresh();
}

struct screen *screen_open(void)
{
	struct screen *screen = alloc_zeroed(1, sizeof(*screen));

	setlocale(LC_CTYPE, "");
	tcgetattr(STDIN_FILENO, &first_modes);
	screen->terminal = newterm(NULL, stdout, stdin);
	guard_terminal();
	cbreak();
	noecho();
	curs_set(0);
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MS);
	draw(screen);
	return screen;
}

void screen_show(struct screen *screen, struct profile *profile)
{
	if (screen->is_paused && screen->profile) {
		profile_free(profile);
		return;
	}
	profile_free(screen->profile);
	screen->profile = profile;
	draw(screen);
}

void screen_say(struct screen *screen, const char *text)
{
	free(screen->message);
	screen->message = text_printable(text);
	draw(screen);
}

static void type_filter(struct screen *screen, int key)
{
	size_t length = strlen(screen->filter);

	screen->is_typing = key != '\n' && key != KEY_ENTER && key != ESCAPE;
	if (key == ESCAPE)
		*screen->filter = 0;
	else if ((key == KEY_BACKSPACE || key == '\b' || key == 0x7f) && length)
		screen->filter[length - 1] = 0;
	else if (key >= ' ' && key <= UINT8_MAX && key != 0x7f && length + 1 < FILTER_BYTES)
		memcpy(screen->filter + length, (char[]){ (char)key, 0 }, 2);
}

static void show_callers(struct screen *screen)
{
	CLEANUP(table_release)
	struct table table = screen->profile ? current_table(screen) : (struct table){};

	if (screen->selected >= table.rows.count || !table.rows.items[screen->selected].function)
		return;
	vec_push(&screen->callees, alloc_text(table.rows.items[screen->selected].name));
	screen->selected = 0;
}

static void go_back(struct screen *screen)
{
	if (screen->callees.count)
		free(screen->callees.items[--screen->callees.count]);
	else
		*screen->filter = 0;
	screen->selected = 0;
}

static void choose_view(struct screen *screen, enum top_view view)
{
	while (screen->callees.count)
		go_back(screen);
	screen->view = view;
	screen->selected = 0;
}

static void move_selection(struct screen *screen, int key)
{
	size_t step = key == KEY_PPAGE || key == KEY_NPAGE ? visible_rows()
		      : key == KEY_HOME || key == KEY_END  ? INT32_MAX
							   : 1;

	if (key == KEY_UP || key == 'k' || key == KEY_PPAGE || key == KEY_HOME)
		screen->selected -= MIN(step, screen->selected);
	else if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE || key == KEY_END)
		screen->selected += step;
}

static enum screen_request press(struct screen *screen, int key)
{
	if (key != KEY_RESIZE)
		free(TAKE(screen->message));
	if (screen->is_typing)
		type_filter(screen, key);
	else if (key == 'q' || key == 'w')
		return key == 'q' ? SCREEN_QUIT : SCREEN_SAVE;
	else if (key >= '1' && key < '1' + TOP_VIEWS)
		choose_view(screen, (enum top_view)(key - '1'));
	else if (key == '\t')
		choose_view(screen, (screen->view + 1) % TOP_VIEWS);
	else if (key == 's')
		screen->sorted[screen->view]++;
	else if (key == '/')
		screen->is_typing = true;
	else if (key == 'p' || key == ' ')
		screen->is_paused = !screen->is_paused;
	else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT || key == 'c')
		show_callers(screen);
	else if (key == ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE)
		go_back(screen);
	else
		move_selection(screen, key);
	draw(screen);
	return SCREEN_GO_ON;
}

enum screen_request screen_poll(struct screen *screen)
{
	enum screen_request request = SCREEN_GO_ON;
	struct pollfd input = { STDIN_FILENO, POLLIN, 0 };

	if (poll(&input, 1, 0) > 0 && input.revents & POLLHUP)
		return SCREEN_QUIT;
	for (int key; !request && (key = getch()) != ERR;)
		request = press(screen, key);
	return request;
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	endwin();
	*farewell = 0;
	delscreen(screen->terminal);
	choose_view(screen, TOP_FUNCTIONS);
	vec_free(&screen->callees);
	profile_free(screen->profile);
	free(screen->message);
	free(screen);
}
