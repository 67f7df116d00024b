<?php
// Computes for $argv[1] seconds in Parser::tokenise, which a C function calls, and then waits.
namespace Shop;

class Parser
{
    public function tokenise(float $seconds): void
    {
        for ($stop = hrtime(true) + $seconds * 1e9; hrtime(true) < $stop;) {
            for ($i = 0; $i < 20000; $i++);
        }
    }
}

function handle(float $seconds): void
{
    array_map(fn ($part) => (new Parser())->tokenise($part), [$seconds / 2, $seconds / 2]);
}

function parts(float $seconds): \Generator
{
    yield handle($seconds);
}

function search(float $seconds): void
{
    for ($stop = hrtime(true) + $seconds * 1e9; hrtime(true) < $stop;) {
        preg_match('/(\w+)\s*=\s*(\d+);/', str_repeat('name = value; ', 500));
    }
}

function größe(float $seconds): void
{
    usleep((int) ($seconds * 1e6));
}

$seconds = (float) ($argv[1] ?? $_GET['seconds'] ?? 0.4);
größe($seconds * 3 / 4); // It may begin before PHP is recognised, and must last until a snapshot.
handle($seconds);
iterator_to_array(parts($seconds / 4));
(new \Fiber(fn () => handle($seconds / 4)))->start();
search($seconds / 4);
größe($seconds / 4);
