# The programs of the fault lab. The tests need only those for Kafka.

LAB          := build/tests/lab
KAFKA_LAB    := $(LAB)/kafka-feed $(LAB)/orders $(LAB)/orders-unoptimised
LAB_PYTHON   := $(wildcard tests/lab/*.py tests/lab/programs/*.py) tests/continuous/ingest.py

$(LAB)/kafka-feed: PROGRAM_LIBS = -lrdkafka -lm
$(LAB)/amqp-feed: PROGRAM_LIBS = -lrabbitmq -lm
$(LAB)/orders $(LAB)/orders-unoptimised: PROGRAM_LIBS = -lrdkafka -ljansson -lhiredis

$(LAB)/%: tests/lab/programs/%.c tests/lab/programs/feed.h
	$(call step,CC  ) $(CC) $(PROGRAM_FLAGS) $< $(PROGRAM_LIBS) -o $@

$(LAB)/%-unoptimised: tests/lab/programs/%.c
	$(call step,CC  ) $(CC) $(PROGRAM_FLAGS) -O0 -DCHECKS=64 $< $(PROGRAM_LIBS) -o $@

$(LAB)/Orders.class: tests/lab/programs/Orders.java
	$(call step,JAVA) javac -Xlint:all,-path -Werror -cp /usr/share/java/amqp-client.jar:/usr/share/java/gson.jar -d $(@D) $<

.cache/rabbitmq-debian:
	scripts/unpack bookworm $(subst x86_64,amd64,$(OWN_ARCH)) $@ rabbitmq-server \
		$(addprefix erlang-,base asn1 crypto eldap inets mnesia os-mon parsetools public-key runtime-tools ssl syntax-tools tools xmerl)
	sed -i 's|ROOTDIR=/usr/lib/erlang|ROOTDIR=$$ERL_ROOTDIR|' $@/usr/lib/erlang/bin/erl

.PHONY: lab-programs lint-python
lab-programs: $(OUT)/ebprof $(PROGRAMS) $(KAFKA_LAB) $(LAB)/amqp-feed $(LAB)/Orders.class .cache/rabbitmq-debian
test-diagnosis: $(KAFKA_LAB)

lint: lint-python
lint-python:
	/usr/bin/python3 -m flake8 --max-line-length 120 $(LAB_PYTHON)
	/usr/bin/python3 -m mypy --strict --ignore-missing-imports --cache-dir build/mypy $(LAB_PYTHON)
