<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-otf2">
    <comment>OTF2 trace</comment>
    <icon name="ranklane"/>
    <glob pattern="*.otf2"/>
  </mime-type>
  <!-- Many programs use .bin and .meta, so DUMPI's files are known by their content and usual names. -->
  <mime-type type="application/x-dumpi">
    <comment>DUMPI trace of one rank</comment>
    <icon name="ranklane"/>
    <glob pattern="dumpi-*.bin"/>
    <magic priority="60"><match type="string" offset="0" value="\xff\xaa\xddDUMPI"/></magic>
  </mime-type>
  <mime-type type="application/x-dumpi-meta">
    <comment>DUMPI trace</comment>
    <icon name="ranklane"/>
    <sub-class-of type="text/plain"/>
    <glob pattern="dumpi-*.meta"/>
    <magic priority="60">
      <match type="string" offset="0" value="hostname="><match type="string" offset="9:300" value="\nnumprocs="/></match>
    </magic>
  </mime-type>
  <mime-type type="application/x-ranklane-view">
    <comment>Saved view of a trace</comment>
    <icon name="ranklane"/>
    <sub-class-of type="application/json"/>
    <glob pattern="*.ranklane"/>
  </mime-type>
</mime-info>
