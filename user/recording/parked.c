#include "recording/parked.h"

void parked_note(struct parked *parked, const struct record *record)
{
	if (record->type == RECORD_PROGRESS) {
		parked->end_ns = record->time_ns;
	} else if (record->type == RECORD_STATES) {
		uint32_t number = map_get(&parked->by_id, record->states.thread);

		if (number)
			parked->threads.items[number - 1].record.thread = 0;
	} else if (record->type == RECORD_PARKED && record->parked.state < STATE_COUNT) {
		uint32_t number = map_get(&parked->by_id, record->parked.thread)
					  ?: (uint32_t)parked->threads.count + 1;

		vec_extend(&parked->threads, number);
		map_set(&parked->by_id, record->parked.thread, number);
		parked->threads.items[number - 1] =
			(struct parked_thread){ record->time_ns, record->parked };
	}
}

bool parked_next(struct parked *parked, struct record *record)
{
	for (; parked->made < 2 * parked->threads.count; parked->made += 2) {
		const struct parked_thread *thread = &parked->threads.items[parked->made / 2];
		const struct record_parked *wait = &thread->record;
		uint64_t span_ns = parked->end_ns - thread->since_ns;

		if (!wait->thread || thread->since_ns >= parked->end_ns)
			continue;
		memset(parked->state_ns, 0, sizeof(parked->state_ns));
		parked->state_ns[wait->state] = span_ns;
		if (parked->made++ % 2)
			*record =
				(struct record){ RECORD_STATES, parked->end_ns,
						 .states = { wait->thread,
							     span_ns,
							     { parked->state_ns, STATE_COUNT } } };
		else
			*record = (struct record){
				RECORD_WAIT, parked->end_ns,
				.wait = { wait->thread, wait->stack, wait->cut, wait->state,
					  span_ns, .earlier_ns = wait->earlier_ns, wait->flags,
					  wait->lock, wait->owner_tid, wait->peer, ENDING_NEVER }
			};
		return true;
	}
	return false;
}

void parked_release(struct parked *parked)
{
	vec_free(&parked->threads);
	map_free(&parked->by_id);
	*parked = (struct parked){};
}
