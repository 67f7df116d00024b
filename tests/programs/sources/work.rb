# Computes for $1 seconds in Parser#tokenise, which a C function calls, and then waits in three places.
class Parser
  def tokenise(seconds)
    stop = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + seconds
    step(20_000) while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < stop
  end

  def step(count)
    count -= 1 while count > 0
  end
end

module Service
  def self.handle(seconds)
    (1..2).each do
      Parser.new.tokenise(seconds / 2)
    end
  end

  def self.litter
    20.times { GC.start }
  end

  define_method(:größe) { |seconds| sleep(seconds) }
  module_function :größe
end

seconds = Float(ARGV.fetch(0, 0.4))
sleep 0.1
Service.handle(seconds)
Thread.new { Service.handle(seconds / 4) }.join
Fiber.new { Service.handle(seconds / 4) }.resume
Service.litter
Service.größe(0.2)
