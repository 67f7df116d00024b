# Evaluates, runs and frees four classes, which differ only in their names and take 0.2 s each.
def spin
  stop = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + 0.2
  nil while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < stop
end

sleep 0.1
4.times do |number|
  source = "class Job#{number}; def job_#{number} = spin; end; [1].each { Job#{number}.new.job_#{number} }"
  eval(source, TOPLEVEL_BINDING, "file_#{number}.rb")
  Object.send(:remove_const, "Job#{number}")
  GC.compact
end
