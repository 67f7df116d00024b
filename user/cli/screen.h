/* The screen and the keys of `ebprof top`, on ncurses. */
#pragma once

#include "profile/profile.h"

struct screen;

/* Whether the terminal can have one. */
bool screen_is_possible(void);

/* Takes over the terminal, and gives it back however the process ends. */
struct screen *screen_open(void);

/* Takes the profile of an interval, and shows it unless the screen is paused. */
void screen_show(struct screen *screen, struct profile *profile);

/* A line for the foot of the screen. */
void screen_say(struct screen *screen, const char *text);

enum screen_request {
	SCREEN_GO_ON,
	SCREEN_SAVE,
	SCREEN_QUIT,
};

/* Handles the keys that have been typed, and a change of size. It never waits. */
enum screen_request screen_poll(struct screen *screen);

void screen_close(struct screen *screen);
