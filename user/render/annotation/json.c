/* docs/annotate.md lists the keys. */
#include "render/profile/json.h"
#include "render/annotation/formats.h"
#include "render/common/notes.h"

static json_t *with_spent(json_t *object, const struct profile *profile, struct spent spent)
{
	json_object_set_new(object, "self", amount_json(profile, spent.self));
	json_object_set_new(object, "total", amount_json(profile, spent.total));
	return object;
}

static json_t *file_json(const struct profile *profile, const struct annotated_file *file)
{
	json_t *lines = json_array();

	vec_each (line, &file->lines)
		json_array_append_new(
			lines, with_spent(json_pack("{so ss?}", "line", count_json(line->number),
						    "text", line->text),
					  profile, line->spent));
	return json_pack("{ss ss? ss? so}", "path", file->path, "read_from", file->found, "proof",
			 file->proof, "lines", lines);
}

static json_t *block_json(const struct profile *profile, const struct code_block *block)
{
	json_t *instructions = json_array();

	vec_each (instruction, &block->instructions)
		json_array_append_new(instructions,
				      with_spent(json_pack("{so ss so so}", "address",
							   count_json(instruction->address), "text",
							   instruction->text, "file",
							   text_or_null(instruction->file), "line",
							   count_or_null(instruction->line)),
						 profile, instruction->spent));
	return with_spent(json_pack("{ss sb so}", "symbol", block->name, "inlined",
				    block->is_inlined, "instructions", instructions),
			  profile, block->spent);
}

static json_t *function_json(const struct profile *profile, const struct annotation *annotation)
{
	json_t *files = json_array(), *blocks = json_array();

	vec_each (file, &annotation->files)
		json_array_append_new(files, file_json(profile, file));
	vec_each (block, &annotation->blocks)
		json_array_append_new(blocks, block_json(profile, block));
	return with_spent(json_pack("{ss ss so so so}", "name", annotation->function->title,
				    "module", annotation->function->module, "notes",
				    texts_json(&annotation->notes), "files", files, "code", blocks),
			  profile, annotation->spent);
}

void annotation_json(FILE *out, const struct annotations *annotations, bool is_full)
{
	const struct profile *profile = annotations->profile;
	CLEANUP(notes_release) struct notes notes = notes_on_profile(profile);
	json_t *functions = json_array();

	(void)is_full;
	vec_each (annotation, &annotations->list)
		json_array_append_new(functions, function_json(profile, annotation));

	json_auto_t *document = json_pack(
		"{ss ss so so so so}", "view", views[profile->view].name, "unit",
		amount_unit(profile), "total", amount_json(profile, profile_total(profile)),
		"notes", texts_json(&notes.list), "matches", count_json(annotations->match_count),
		"functions", functions);

	print_json(out, document);
}
