<?php
// Has Excimer profile the program, and writes its folded stacks to own.data.
$excimer = new ExcimerProfiler();
$excimer->setEventType(EXCIMER_CPU);
$excimer->setPeriod(0.001);
$excimer->start();
register_shutdown_function(fn ($path) => file_put_contents($path, $excimer->getLog()->formatCollapsed()), getcwd() . '/own.data');
