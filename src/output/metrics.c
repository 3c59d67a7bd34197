// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/metrics.h"

#include <inttypes.h>
#include <time.h>

#include "base/file.h"
#include "base/text.h"

static int compare_samples(const void *left, const void *right)
{
	const struct metric_sample *a = left, *b = right;

	return strcmp(a->labels, b->labels);
}

static void drop_samples(struct metrics *metrics)
{
	vec_for_each(sample, &metrics->samples)
		free(sample->labels);
	metrics->samples.len = 0;
}

static void end_family(struct metrics *metrics)
{
	uint64_t sum = 0;

	vec_sort(&metrics->samples, compare_samples);
	vec_for_each(sample, &metrics->samples) {
		sum += sample->value;
		if (sample < vec_last(&metrics->samples) && !compare_samples(sample, sample + 1))
			continue;
		buf_printf(&metrics->text, "gsoctl_%s%s %" PRIu64 "\n", metrics->family,
			   sample->labels, sum);
		sum = 0;
	}
	drop_samples(metrics);
}

void metrics_family(struct metrics *metrics, const char *name, const char *help)
{
	const bool counts = streq(strrchr(name, '_') ?: "", "_total");

	end_family(metrics);
	metrics->family = name;
	buf_printf(&metrics->text, "# HELP gsoctl_%s %s\n# TYPE gsoctl_%s %s\n", name, help, name,
		   counts ? "counter" : "gauge");
}

/* A value must be UTF-8, so it is first made text as for JSON.  That leaves no newline. */
static void add_value(struct buf *out, const char *value)
{
	AUTO_BUF(text);

	text_escape(&text, value, "");
	for (const char *at = buf_str(&text); *at; at++) {
		if (*at == '"' || *at == '\\')
			buf_puts(out, "\\");
		buf_add(out, at, 1);
	}
}

void metrics_add(struct metrics *metrics, const struct metric_label *labels, uint64_t value)
{
	AUTO_BUF(text);

	for (; labels && labels->name; labels++) {
		if (!labels->value || !*labels->value)
			continue;
		buf_printf(&text, "%s%s=\"", text.len ? "," : "{", labels->name);
		add_value(&text, labels->value);
		buf_puts(&text, "\"");
	}
	if (text.len)
		buf_puts(&text, "}");
	vec_push(&metrics->samples, (struct metric_sample){ buf_take(&text), value });
}

void metrics_single(struct metrics *metrics, const char *name, const char *help, uint64_t value)
{
	metrics_family(metrics, name, help);
	metrics_add(metrics, NULL, value);
}

void metrics_timestamp(struct metrics *metrics, const char *name)
{
	metrics_single(metrics, name, "When these metrics were written.", (uint64_t)time(NULL));
}

int metrics_publish(struct metrics *metrics, const struct output *output, struct error *err)
{
	if (output->unread && output->unread->code)
		return 0;
	end_family(metrics);
	if (output->file)
		return replace_file(output->file, buf_str(&metrics->text), err);
	fputs(buf_str(&metrics->text), output->stream);
	return 0;
}

void metrics_free(struct metrics *metrics)
{
	drop_samples(metrics);
	vec_free(&metrics->samples);
	buf_free(&metrics->text);
}
